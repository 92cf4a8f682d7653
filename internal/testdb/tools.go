package testdb

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Ports below those that Linux and macOS hand out by themselves, so that no
// other socket takes one while its server starts or restarts.
const (
	firstPort    = 10000
	portCount    = 22000
	portAttempts = 100
)

// Tool returns an outside program's path, or fails the test with the way to install it.
func Tool(t testing.TB, program, debianPackage string) string {
	t.Helper()
	// Debian keeps daemons in /usr/sbin, off an ordinary user's PATH.
	for _, name := range []string{program, "/usr/sbin/" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("this test needs %s: run `make test`, which installs it, or `sudo apt-get install %s`", program, debianPackage)
	return ""
}

// FreePort returns a loopback port for a program that cannot choose its own.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := freePort()
	require.NoError(t, err)
	return port
}

func freePort() (int, error) {
	for range portAttempts {
		port := firstPort + rand.IntN(portCount)
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free loopback port in %d attempts", portAttempts)
}
