/** Makes gateways that share a store into one system. */
@NullMarked
package dev.stayline.feature.cluster;

import org.jspecify.annotations.NullMarked;
