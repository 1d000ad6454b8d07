/** Whole files in and out of workspaces, streamed and resumable. */
@NullMarked
package dev.stayline.transfer;

import org.jspecify.annotations.NullMarked;
