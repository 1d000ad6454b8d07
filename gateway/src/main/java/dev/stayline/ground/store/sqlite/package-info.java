/** The store on an embedded SQLite database. */
@NullMarked
package dev.stayline.ground.store.sqlite;

import org.jspecify.annotations.NullMarked;
