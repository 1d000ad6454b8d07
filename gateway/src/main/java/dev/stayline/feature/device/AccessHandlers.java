package dev.stayline.feature.device;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.Revocations;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.Pairings;
import dev.stayline.core.access.Renewals;
import dev.stayline.core.access.TokenIssuer;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.AuditEntry;
import dev.stayline.protocol.operation.AccessOperations.AuditPage;
import dev.stayline.protocol.operation.AccessOperations.DeviceList;
import dev.stayline.protocol.operation.AccessOperations.ReadAudit;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The handlers of the operations on devices and the audit trail.
 *
 * @param readers where the store is read, which blocks
 */
public record AccessHandlers(
    Devices devices,
    Pairings pairings,
    Revocations revocations,
    Links links,
    OpenConnections board,
    Store store,
    Executor readers) {
  public static final Declarations DECLARATIONS = Declarations.of(AccessOperations.class);

  private static final int DEFAULT_PAGE = 100;
  private static final int MAX_PAGE = 1000;

  public static void install(Core core, Links links) {
    new AccessHandlers(
            core.devices(),
            core.pairings(),
            core.revocations(),
            links,
            core.connections(),
            core.store(),
            core.readers())
        .addTo(core.catalogue());
  }

  private void addTo(Catalogue catalogue) {
    catalogue.add(
        GatewayOperations.CREATE_TOKEN,
        (in, call) ->
            new TokenIssuer(devices)
                .createToken(in.name(), requireNonNullElse(in.role(), Role.OWNER), call.device()));
    catalogue.add(
        AccessOperations.CREATE_PAIRING,
        (in, call) ->
            pairings.create(
                requireNonNullElse(in.role(), Role.DRIVER),
                call.device(),
                links.to(AccessLink.Purpose.PAIR)));
    catalogue.add(AccessOperations.REDEEM, (in, call) -> pairings.redeem(in, call.device()));
    catalogue.addImmediate(
        AccessOperations.DEVICES,
        (in, _) ->
            new DeviceList(
                devices.list(board::connectionsOf).stream()
                    .filter(device -> device.active() || Boolean.TRUE.equals(in.all()))
                    .toList()));
    catalogue.add(
        AccessOperations.REVOKE,
        (in, call) -> revocations.revoke(in, call.device(), board::connectionsOf));
    catalogue.add(
        AccessOperations.REINSTATE,
        (in, call) ->
            devices
                .reinstate(in.deviceId(), call.device())
                .thenApply(_ ->
                    new DeviceList(
                        devices.list(board::connectionsOf).stream()
                            .filter(device -> device.deviceId().equals(in.deviceId()))
                            .toList())));
    catalogue.add(
        AccessOperations.RENEW, (in, call) -> new Renewals(devices).renew(in, call.device()));
    catalogue.add(AccessOperations.LEAVE, (_, call) -> devices.leave(call.device()));
    catalogue.add(
        AccessOperations.AUDIT, (in, _) -> CompletableFuture.supplyAsync(() -> audit(in), readers));
  }

  private AuditPage audit(ReadAudit request) {
    int limit = Math.clamp(requireNonNullElse(request.limit(), DEFAULT_PAGE), 1, MAX_PAGE);
    List<AuditRecord.Numbered> found =
        store.audit(
            requireNonNullElse(request.before(), Long.MAX_VALUE), request.sessionId(), limit + 1);
    return new AuditPage(
        found.stream().limit(limit).map(this::entry).toList(), found.size() > limit);
  }

  private AuditEntry entry(AuditRecord.Numbered numbered) {
    AuditRecord record = numbered.record();
    return new AuditEntry(
        numbered.id(),
        record.at().toString(),
        record.action(),
        record.by(),
        devices.nameOf(record.by()),
        record.address(),
        record.deviceId(),
        record.sessionId(),
        OneLine.of(record.detail()));
  }
}
