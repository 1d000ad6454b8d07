package dev.stayline.door.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.ByteSink;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameDecoder;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameEncoder;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameSplitterTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 125, 126, 65_535, 65_536, 65_537, 98_304 + 126, 1_000_003})
  void aFrameOfAnyLengthArrivesWholeInShortFragmentsHoweverItIsCut(int length) {
    var random = new Random(length);
    byte[] payload = new byte[length];
    random.nextBytes(payload);
    var client = new EmbeddedChannel(new WebSocket13FrameEncoder(true));
    client.writeOutbound(
        new TextWebSocketFrame(Unpooled.wrappedBuffer(payload)), new PingWebSocketFrame());
    var server =
        new EmbeddedChannel(
            new FrameSplitter(_ -> {}), new WebSocket13FrameDecoder(true, false, 65_535));
    for (ByteBuf sent; (sent = client.readOutbound()) != null; sent.release()) {
      while (sent.isReadable()) {
        int most = sent.readerIndex() < 20 ? 1 : 50_000;
        server.writeInbound(
            sent.readRetainedSlice(Math.min(sent.readableBytes(), 1 + random.nextInt(most))));
      }
    }

    var received = new ByteSink(0);
    for (boolean last = false; !last; ) {
      WebSocketFrame fragment = server.readInbound();
      assertThat(fragment)
          .isInstanceOf(
              received.size() == 0 ? TextWebSocketFrame.class : ContinuationWebSocketFrame.class);
      received.add(ByteBufUtil.getBytes(fragment.content()));
      last = fragment.isFinalFragment();
      fragment.release();
    }
    assertThat(received.toArray()).isEqualTo(payload);
    assertThat(server.<Object>readInbound()).isInstanceOf(PingWebSocketFrame.class);
  }
}
