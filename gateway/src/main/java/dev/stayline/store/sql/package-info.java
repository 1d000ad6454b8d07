/** What the SQLite and PostgreSQL stores have in common. */
@NullMarked
package dev.stayline.store.sql;

import org.jspecify.annotations.NullMarked;
