/** The commands on transcripts and the audit trail. */
@NullMarked
package dev.stayline.cli.records;

import org.jspecify.annotations.NullMarked;
