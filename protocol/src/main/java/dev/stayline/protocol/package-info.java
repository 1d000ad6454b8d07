/** What the gateway and its clients agree on: errors, roles, and where a gateway is found. */
@NullMarked
package dev.stayline.protocol;

import org.jspecify.annotations.NullMarked;
