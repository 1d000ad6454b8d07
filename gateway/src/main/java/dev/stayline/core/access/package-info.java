/** Who may come in and where they may work: devices, pairing, and the audit trail. */
@NullMarked
package dev.stayline.core.access;

import org.jspecify.annotations.NullMarked;
