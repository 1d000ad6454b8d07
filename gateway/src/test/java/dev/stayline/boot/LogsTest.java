package dev.stayline.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.HomeEntry;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LogsTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void anAnswerThatComesAfterItsEventLoopHasEndedIsNoError() throws IOException {
    rig.gateway();
    EventExecutor loop = new DefaultEventExecutor();
    loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();

    loop.newPromise().addListener(_ -> {}).setSuccess(null);
    Logger.getLogger("io.netty").warning("Netty's other lines are kept");

    assertThat(Files.readString(rig.home.path(HomeEntry.LOGS).resolve("gateway.0.jsonl")))
        .contains("Netty's other lines are kept")
        .doesNotContain("DefaultPromise.rejectedExecution");
  }
}
