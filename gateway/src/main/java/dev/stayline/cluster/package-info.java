/** Makes gateways that share a store into one system. */
@NullMarked
package dev.stayline.cluster;

import org.jspecify.annotations.NullMarked;
