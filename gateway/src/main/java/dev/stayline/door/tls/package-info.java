/** The certificate that the network doors present. */
@NullMarked
package dev.stayline.door.tls;

import org.jspecify.annotations.NullMarked;
