package dev.stayline.feature.login;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.login.LoginOperations.LoginOptions;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.feature.login.LoginOperations.StartLogin;
import dev.stayline.ground.store.Database;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LoginAmongHostsTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @RegisterExtension final Rig near = new Rig();
  @RegisterExtension final Rig far = new Rig();

  @Test
  void aLoginIsMadeOnItsSessionsHostAndHoldsOnlyThere() {
    String shared =
        """
        store.url = '%s'
        agents.locked = { command = ['node', '%s'], env = { AGENT_LOG = '%s' } }
        """
            .formatted(
                DATABASE.fresh(), Rig.KIT.resolve("login-agent.mjs"), far.folder.resolve("log"));
    near.extraConfig = shared + "host.name = 'near'";
    far.extraConfig = shared + "host.name = 'far'";
    var talk = far.talkInBackground("locked");
    assertThat(talk.heard().endOf(talk.send("hello")).error().code()).isEqualTo("auth-required");

    near.call(LoginOperations.START, new StartLogin("locked", "process", null, talk.id()));
    Rig.eventually().until(() -> talk.get().lastTurn().stopReason().equals("end_turn"));
    far.restart();
    LoginTarget here = new LoginTarget("locked", null);
    assertThat(far.call(LoginOperations.OPTIONS, here))
        .extracting(LoginOptions::host, LoginOptions::chosen)
        .containsExactly("far", "process");
    near.restart();
    assertThat(near.call(LoginOperations.OPTIONS, here).chosen()).isNull();
  }
}
