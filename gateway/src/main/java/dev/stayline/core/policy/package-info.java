/** The rules that answer agents' permission requests. */
@NullMarked
package dev.stayline.core.policy;

import org.jspecify.annotations.NullMarked;
