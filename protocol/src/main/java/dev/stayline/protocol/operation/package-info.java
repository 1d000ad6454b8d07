/** Every operation, declared once with its parameters, its result and the role that it needs. */
@NullMarked
package dev.stayline.protocol.operation;

import org.jspecify.annotations.NullMarked;
