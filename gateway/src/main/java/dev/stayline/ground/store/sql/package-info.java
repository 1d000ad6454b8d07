/** What the SQLite and PostgreSQL stores have in common. */
@NullMarked
package dev.stayline.ground.store.sql;

import org.jspecify.annotations.NullMarked;
