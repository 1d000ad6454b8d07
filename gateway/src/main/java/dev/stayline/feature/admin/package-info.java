/** Looking after a gateway: its status, health, metrics and old sessions. */
@NullMarked
package dev.stayline.feature.admin;

import org.jspecify.annotations.NullMarked;
