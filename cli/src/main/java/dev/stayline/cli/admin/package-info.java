/** The commands that run and look after a gateway. */
@NullMarked
package dev.stayline.cli.admin;

import org.jspecify.annotations.NullMarked;
