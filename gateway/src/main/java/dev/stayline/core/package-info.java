/** What every gateway has, and every feature is installed on. */
@NullMarked
package dev.stayline.core;

import org.jspecify.annotations.NullMarked;
