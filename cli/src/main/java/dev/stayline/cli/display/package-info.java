/**
 * Shows sessions in a terminal. Whatever came from an agent or a user passes through {@code
 * Printable}.
 */
@NullMarked
package dev.stayline.cli.display;

import org.jspecify.annotations.NullMarked;
