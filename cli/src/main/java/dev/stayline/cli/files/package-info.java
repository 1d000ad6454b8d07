/** The commands on a session's files and repository. */
@NullMarked
package dev.stayline.cli.files;

import org.jspecify.annotations.NullMarked;
