package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	oldestVersion = 15
	anyVersion    = 0
)

// ErrNotInstalled means that no usable PostgreSQL server was found.
var ErrNotInstalled = errors.New("install it with `sudo apt-get install postgresql` or `brew install postgresql@17`, " +
	"or put its bin directory on PATH")

// installation is the directory of one PostgreSQL version's programs.
type installation string

func (i installation) path(program string) string { return filepath.Join(string(i), program) }

// Binary finds a program such as pg_dump or pgbench, of the version that a new server gets.
func Binary(name string) (string, error) {
	account, err := serverAccount()
	if err != nil {
		return "", err
	}
	programs, err := findInstallation(context.Background(), account, anyVersion)
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(programs.path(name))
	if err != nil {
		return "", fmt.Errorf("PostgreSQL's %s is missing from %s: %w", name, programs, ErrNotInstalled)
	}
	return path, nil
}

// findInstallation takes the first server of that major version which the account can run.
func findInstallation(ctx context.Context, account account, major int) (installation, error) {
	for _, server := range serverCandidates() {
		server, err := filepath.EvalSymlinks(server)
		if err != nil {
			continue
		}
		banner, err := account.command(ctx, server, "--version").Output()
		if err != nil {
			continue
		}
		var found int
		if _, err := fmt.Sscanf(string(banner), "postgres (PostgreSQL) %d", &found); err != nil {
			continue
		}
		if found >= oldestVersion && (major == anyVersion || major == found) {
			return installation(filepath.Dir(server)), nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case major != anyVersion:
		return "", fmt.Errorf("the data needs PostgreSQL %[1]d: install it with `sudo apt-get install postgresql-%[1]d` "+
			"or `brew install postgresql@%[1]d`, or choose another directory with --data", major)
	case account.credential != nil:
		return "", fmt.Errorf("found no PostgreSQL %d or later that a user other than root can run: %w", oldestVersion, ErrNotInstalled)
	default:
		return "", fmt.Errorf("found no PostgreSQL %d or later: %w", oldestVersion, ErrNotInstalled)
	}
}

// serverCandidates lists PATH first, then the places where packages keep the
// server off PATH, newest first. scripts/install-packages looks in the same places.
func serverCandidates() []string {
	var servers []string
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), os.Getenv("CONDA_PREFIX")+"/bin") {
		if filepath.IsAbs(dir) {
			servers = append(servers, filepath.Join(dir, "postgres"))
		}
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*",
		"/usr/pgsql-*",
		"/opt/homebrew/opt/postgresql*",
		"/usr/local/opt/postgresql*",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*",
		"/Applications/Postgres.app/Contents/Versions/*",
	} {
		matches, _ := filepath.Glob(pattern + "/bin/postgres") // fails only on a malformed pattern
		slices.Reverse(matches)
		servers = append(servers, matches...)
	}
	return servers
}
