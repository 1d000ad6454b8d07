package dev.stayline.door.http;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.ground.config.Limits;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What all connections share. */
public record HttpContext(
    Catalogue catalogue,
    PortAccess access,
    Site site,
    TokenlessConnections tokenless,
    HttpDoor.Sockets sockets,
    Map<String, Route> routes,
    @Nullable MediaDoor media,
    Limits limits,
    Executor parsers,
    BooleanSupplier stopping) {}
