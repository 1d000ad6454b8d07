/** Logging agents in and out, from wherever their user is. */
@NullMarked
package dev.stayline.feature.login;

import org.jspecify.annotations.NullMarked;
