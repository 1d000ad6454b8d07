/** Commands for work that goes on with nobody there, and for catching up with it. */
@NullMarked
package dev.stayline.cli.tasks;

import org.jspecify.annotations.NullMarked;
