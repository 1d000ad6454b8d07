/** What a session remembers, the ledger that commits it, and what it is handed from outside. */
@NullMarked
package dev.stayline.core.session.state;

import org.jspecify.annotations.NullMarked;
