package founding

import (
	"os"
	"path/filepath"
	"testing"

	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/relay"
	"example.org/ums/keys"
)

// Made later, the key would belong to whoever first ran `umsd dns`.
func TestANewServerHasItsDKIMKey(t *testing.T) {
	dir := t.TempDir()
	if _, err := Create(dir, settings.Founding{Domain: "a.example"}, func(keys.Domain, keys.Phrase) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, relay.KeyFile)); err != nil {
		t.Error(err)
	}
}
