/** The rules that answer agents' permission requests. */
@NullMarked
package dev.stayline.policy;

import org.jspecify.annotations.NullMarked;
