package dev.stayline.door.http;

import dev.stayline.config.Limits;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.operation.Catalogue;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What all connections share. */
public record HttpContext(
    Catalogue catalogue,
    Entrance entrance,
    Site site,
    Strangers strangers,
    HttpDoor.Sockets sockets,
    Map<String, Route> routes,
    @Nullable MediaDoor media,
    Limits limits,
    Executor parsers,
    BooleanSupplier stopping) {}
