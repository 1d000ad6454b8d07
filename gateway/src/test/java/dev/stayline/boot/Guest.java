package dev.stayline.boot;

import dev.stayline.client.Connection;
import dev.stayline.client.DataChannel;
import dev.stayline.client.Endpoint;
import dev.stayline.client.PeerHandler;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import tools.jackson.databind.JsonNode;

/** A connection that keeps what it is sent, and accepts channels named {@code welcome}. */
public final class Guest implements PeerHandler {
  public final List<RpcMessage.Notification> notifications = new CopyOnWriteArrayList<>();
  public final BlockingQueue<DataChannel> accepted = new LinkedBlockingQueue<>();
  public final Connection connection;

  public Guest(Rig rig) {
    this(rig, new Endpoint.Local(rig.home), null);
  }

  public Guest(Rig rig, Endpoint endpoint, Resume resume) {
    rig.gateway();
    connection = rig.own(Connection.open(endpoint, this, resume));
  }

  public <I extends Record, O extends Record> O call(Operation<I, O> operation, I input) {
    return StaylineClient.waitFor(connection.call(operation, input));
  }

  public <I extends Record> String refusal(Operation<I, ?> operation, I input) {
    return Rig.refusal(() -> connection.call(operation, input).join()).code();
  }

  public Guest attach(String sessionId) {
    call(EventOperations.ATTACH, new Attach(sessionId, null, null));
    return this;
  }

  public String id() {
    return connection.welcome().connectionId();
  }

  public List<JsonNode> told(String method) {
    return notifications.stream()
        .filter(each -> each.method().equals(method))
        .map(RpcMessage.Notification::params)
        .toList();
  }

  public void awaitText(String method, String text) {
    Rig.eventually().until(() -> told(method).toString().contains(text));
  }

  @Override
  public void notification(RpcMessage.Notification notification) {
    notifications.add(notification);
  }

  @Override
  public boolean offered(ChannelOffer offer, DataChannel channel) {
    return offer.name().equals("welcome") && accepted.add(channel);
  }
}
