# The system calls of a sandbox on Linux. Java decides everything, and gives the numbers that differ between processors.
#   version                                    prints the kernel's version of Landlock
#   open PRCTL SCOPES FILTER REPORT [DESCRIPTOR required|optional PATH]... -- COMMAND...
#                                              opens what bubblewrap is to mount and report to, and runs it
#   landlock PRCTL SCOPES FILTER CAPSET HANDLED [RIGHTS PATH]... -- COMMAND...
#   cover SETNS PID [SOURCE PATH]...           adds read-only mounts to the sandbox that PID is in
#   nested ARGUMENTS_OF_BWRAP...               stands in for bubblewrap under Codex: lets only what is bound be written
# It loads no module, since that would double the time that it takes.
my ($O_PATH, $ENOENT, $FILE_RIGHTS) = (0x200000, 2, 0x1c007);

sub fail { print STDERR "stayline: the sandbox cannot start: $_[0]\n"; exit 125 }
sub call { my ($what, $number, @words) = @_; my $result = syscall $number, @words; $result >= 0 or fail "$what: $!"; $result }
sub number { 0 + shift @ARGV }
sub more { $ARGV[0] ne '--' or !shift @ARGV }
sub last_status { $? & 127 ? 128 + ($? & 127) : $? >> 8 }
sub pass_on { my ($file, $descriptor) = @_; fcntl($file, 0, $descriptor) == $descriptor or fail "descriptor $descriptor: $!" }

# Opens a real path. If an agent has swapped a link in, anywhere along it, there is no result.
sub hold {
  sysopen my $held, $_[0], $O_PATH or return;
  readlink('/proc/self/fd/' . fileno $held) eq $_[0] ? $held : undef;
}

sub ruleset { my $handled = pack 'QQQ', $_[0], 0, $_[1]; call 'Landlock', 444, $handled, length $handled, 0 }

sub allow {
  my ($ruleset, $rights, $path) = @_;
  my $held = hold $path or return;
  $rights &= $FILE_RIGHTS if !-d $held;
  # Some of the kernel's own files take no rule, and need none.
  syscall 445, $ruleset, 1, my $rule = pack('Ql', $rights, fileno $held), 0;
}

sub become_command {
  my ($prctl, $ruleset, $filter) = @_;
  call 'no_new_privs', $prctl, 38, 1, 0, 0, 0;
  call 'Landlock', 446, $ruleset, 0 if defined $ruleset;
  call 'seccomp', $prctl, 22, 2, pack('S x6 P', length($filter) / 8, $filter), 0, 0;
  exec { $ARGV[0] } @ARGV;
  print STDERR "stayline: cannot run $ARGV[0]: $!\n";
  exit 127;
}

# Stays outside as the parent of every orphan, so that none can get away from the agent's tree.
sub watch_over_child {
  call 'subreaper', $_[0], 36, 1, 0, 0, 0;
  my $child = fork // fail "fork: $!";
  return if !$child;
  $SIG{TERM} = 'IGNORE';
  1 while wait != $child;
  my $status = last_status;
  # The agent's commands go with it. A git may leave a collection of garbage running.
  exit $status if !$ENV{STAYLINE_PROCESS};
  while (open my $list, '<', "/proc/$$/task/$$/children") {
    kill 'KILL', split ' ', <$list> // last;
    wait;
  }
  exit $status;
}

# Bubblewrap fails if another program deletes or replaces a file just before it is mounted. So this stays outside, and
# returns in a new child for each try. The report has an exit code only if the command has run, which must happen once.
sub try_until_started {
  for (1 .. 5) {
    pipe my $reports, my $report or fail "pipe: $!";
    my $child = fork // fail "fork: $!";
    return pass_on $report, $_[0] if !$child;
    close $report;
    waitpid $child, 0;
    last if last_status() != 1;
    sysread $reports, my $reported, 4096;
    last if $reported !~ /"child-pid"/ or $reported =~ /"exit-code"/;
  }
  exit last_status;
}

# A socket or hidden file that has been deleted since the plan was made needs no cover.
sub leave_out_needless_covers {
  for (my $at = 0; $ARGV[$at] ne '--'; $at++) {
    splice @ARGV, $at--, 3 if $ARGV[$at] eq '--ro-bind' && $ARGV[$at + 1] eq '/dev/null' && !lstat $ARGV[$at + 2] && $! == $ENOENT;
  }
}

my $job = shift;
if ($job eq 'version') {
  print syscall 444, 0, 0, 1;
} elsif ($job eq 'nested') {
  print '--as-pid-1 --argv0 --perms --ro-bind-fd' and exit if $ARGV[0] eq '--help';
  $ARGV[0] eq '--as-pid-1' or fail 'bubblewrap does not work inside this one';
  my $writing = syscall(444, 0, 0, 1) > 2 ? 0x7ff2 : 0x1ff2;
  my ($ruleset, $name, @writable) = (ruleset($writing, 0), undef, '/dev');
  while (@ARGV and more) {
    my $word = shift;
    push @writable, $ARGV[0] if $word eq '--bind' or $word eq '--bind-try';
    $name = $ARGV[0] if $word eq '--argv0';
  }
  allow($ruleset, $writing, $_) for @writable;
  call 'Landlock', 446, $ruleset, 0;
  exec { $ARGV[0] } $name // $ARGV[0], @ARGV[1 .. $#ARGV];
  fail "$ARGV[0]: $!";
} elsif ($job eq 'cover') {
  my ($setns, $pid) = (number, number);
  open my $mounts, '<', "/proc/$pid/ns/mnt" or fail "$pid: $!";
  my $owner = ioctl $mounts, 0xb701, 0 or fail "its owner: $!";
  call 'setns', $setns, $_, 0 for 0 + $owner, fileno $mounts;
  while (my ($source, $path) = splice @ARGV, 0, 2) {
    # What the sandbox does not show needs no wall.
    next if !-e $path;
    my $tree = call $source, 428, -100, $source, 0x8001;
    call $path, 442, $tree, '', 0x9000, pack('Q4', 7, 0, 0, 0), 32;
    call $path, 429, $tree, '', -100, $path, 4;
  }
} else {
  my ($prctl, $scopes, $filter) = (number, number, pack 'H*', shift);
  if ($job eq 'open') {
    try_until_started number;
    while (more) {
      my ($descriptor, $need, $path) = (number, shift, shift);
      my $held = hold $path;
      # What has been deleted since the plan was made needs no mount. Its three words are left out.
      if (!$held && $need eq 'optional' && !-l $path) {
        my ($at) = grep { $ARGV[$_] =~ /bind-fd$/ && $ARGV[$_ + 1] eq $descriptor } 0 .. $#ARGV;
        splice @ARGV, $at, 3;
        next;
      }
      $held or fail "$path is gone, or has become a link";
      pass_on $held, $descriptor;
    }
    leave_out_needless_covers;
    become_command $prctl, $scopes ? ruleset(0, $scopes) : undef, $filter;
  }
  my ($capset, $handled) = (number, number);
  my $ruleset = ruleset $handled, $scopes;
  allow($ruleset, number, shift) while more;
  watch_over_child $prctl;
  call 'capset', $capset, pack('Ll', 0x20080522, 0), "\0" x 24;
  become_command $prctl, $ruleset, $filter;
}
