/** Pairing, tokens, share links and revocation, and the audit trail. */
@NullMarked
package dev.stayline.feature.device;

import org.jspecify.annotations.NullMarked;
