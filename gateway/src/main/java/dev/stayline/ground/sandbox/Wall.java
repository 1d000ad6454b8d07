package dev.stayline.ground.sandbox;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The access to a path and to all below it that has no wall of its own.
 *
 * @param source what is shown at the path in place of what is there. Only a {@link Confiner} that
 *     mounts is given one
 * @param guarded whether it is closed to writing because what is there runs later, outside
 */
public record Wall(Path path, Access access, @Nullable Path source, boolean guarded) {}
