/** The native protocol, in which every operation is a JSON-RPC method. */
@NullMarked
package dev.stayline.door.rpc;

import org.jspecify.annotations.NullMarked;
