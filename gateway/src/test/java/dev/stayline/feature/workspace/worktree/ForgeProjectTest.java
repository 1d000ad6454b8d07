package dev.stayline.feature.workspace.worktree;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.git.branch.Remote;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForgeProjectTest {
  @ParameterizedTest
  @CsvSource({
    "git@github.com:acme/shop.git, https://github.com/acme/shop/compare/main...a/b%23c?expand=1",
    "https://me:secret@github.com/acme/shop.js/, https://github.com/acme/shop.js/compare/main...a/b%23c?expand=1",
    "ssh://git@ssh.github.com:443/acme/.github.git, https://github.com/acme/.github/compare/main...a/b%23c?expand=1",
    "https://gitlab.example.org:8443/a/b/c.git, https://gitlab.example.org:8443/a/b/c/-/merge_requests/new?merge_request%5Bsource_branch%5D=a%2Fb%23c&merge_request%5Btarget_branch%5D=main",
    "git@bitbucket.org:acme/shop.git, https://bitbucket.org/acme/shop/pull-requests/new?source=a%2Fb%23c&dest=main",
    "/srv/git/shop.git,",
    "nas:repos/shop.git,",
    "https://github.com/acme/../../user,"
  })
  void anAddressLeadsToItsForgesPageOrToNone(String url, String page) {
    assertThat(
            ForgeProject.of(new Remote("origin", url, url))
                .map(project -> project.pageToOpenPull("a/b#c", "main")))
        .isEqualTo(Optional.ofNullable(page));
  }
}
