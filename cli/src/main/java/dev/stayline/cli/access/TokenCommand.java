package dev.stayline.cli.access;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "token",
    description = "Make tokens for HTTP and WebSocket clients.",
    subcommands = TokenCommand.Create.class)
public final class TokenCommand {
  @Command(name = "create", description = "Print a new token, which is never shown again.")
  static final class Create extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "Who or what will use it.")
    String name = "";

    @Option(
        names = "--role",
        description = "One of: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
    Role role = Role.OWNER;

    @Override
    public Integer call() {
      IssuedToken issued = once(GatewayOperations.CREATE_TOKEN, new CreateToken(name, role));
      return report(issued, issued.token());
    }
  }
}
