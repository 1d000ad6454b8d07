/** What is kept on disk, and the journal that writes it. SQL stays in the packages beneath. */
@NullMarked
package dev.stayline.ground.store;

import org.jspecify.annotations.NullMarked;
