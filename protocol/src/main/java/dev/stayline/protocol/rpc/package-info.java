/** JSON-RPC 2.0 messages. */
@NullMarked
package dev.stayline.protocol.rpc;

import org.jspecify.annotations.NullMarked;
