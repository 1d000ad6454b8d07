/** Outgoing HTTP, with the proxies and certificate authorities that the environment names. */
@NullMarked
package dev.stayline.protocol.net;

import org.jspecify.annotations.NullMarked;
