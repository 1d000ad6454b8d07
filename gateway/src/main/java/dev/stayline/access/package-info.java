/** Who may come in and where they may work: devices, pairing, and the audit trail. */
@NullMarked
package dev.stayline.access;

import org.jspecify.annotations.NullMarked;
