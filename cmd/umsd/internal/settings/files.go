package settings

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/relay"
	"example.org/ums/ta/cluster/member"
)

// Named returns the paths of the files that the settings name.
func (s Settings) Named(dir string) (paths []string) {
	c := s.Cluster
	for _, path := range []string{
		s.TLS.CertFile, s.TLS.KeyFile, s.Smarthost.PasswordFile, s.Discovery.CAFile,
		c.CAFile, c.CredsFile, c.PasswordFile, c.SystemCredsFile, c.SystemPasswordFile,
	} {
		if path != "" {
			paths = append(paths, within(dir, path))
		}
	}
	return paths
}

// Secrets returns the paths of the files that nobody else should be able to read.
func (s Settings) Secrets(dir string) []string {
	paths := []string{filepath.Join(dir, "umsd.key"), filepath.Join(dir, relay.KeyFile)}
	if member.IsNode(dir) {
		paths = append(paths, filepath.Join(dir, member.File))
	}
	for _, path := range []string{s.TLS.KeyFile, s.Smarthost.PasswordFile, s.Cluster.CredsFile, s.Cluster.PasswordFile, s.Cluster.SystemCredsFile, s.Cluster.SystemPasswordFile} {
		if path != "" {
			paths = append(paths, within(dir, path))
		}
	}
	return paths
}

// CheckFiles reads the files that the settings name, which a node needs only once it leads.
func (s Settings) CheckFiles(dir string, log *slog.Logger) error {
	_, err := s.Agent(dir)
	if err == nil {
		_, err = s.ReadSmarthost(dir)
	}
	if err == nil && s.TLS.CertFile != "" {
		_, err = s.FindCertificates(dir, nil, nil, log)
	}
	return err
}

func readPassword(path string) (string, error) {
	const maxPassword = 4096
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(cli.Text(file), maxPassword+1))
	password := strings.TrimRight(string(text), "\r\n")
	if password == "" || len(text) > maxPassword || strings.ContainsAny(password, "\r\n\x00") {
		return "", cmp.Or(err, errors.New("it must hold the password alone, on one line"))
	}
	return password, err
}

// within reads a path in the settings as relative to the data directory.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readRoots takes what its error is to call the setting.
func readRoots(path, setting string) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if pem, err := os.ReadFile(path); err != nil || !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s: %w", setting, cmp.Or(err, errors.New("no PEM certificate in it")))
	}
	return roots, nil
}
