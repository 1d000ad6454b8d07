/** Ways for other devices to reach the gateway, and certificates that they trust. */
@NullMarked
package dev.stayline.feature.expose;

import org.jspecify.annotations.NullMarked;
