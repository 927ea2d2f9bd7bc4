package device_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/uatest"
)

func TestANewerCacheIsRefused(t *testing.T) {
	t.Parallel()
	server := tatest.Start(t, "a.example")
	alice := uatest.Join(t, server, server.AddUser("alice"))
	config := device.Config{Dir: t.TempDir(), Ring: check.Must(keyring.Read(filepath.Join(alice.Dir, enrol.KeyringFile), nil))(t)}
	d := check.Must(device.Open(config))(t)
	check.OK(t, d.Apply(func(s device.Tx) { s.Advance(func(p *replica.Progress) { p.Format++ }) }))
	d.Close()
	check.Equal(t, "the error", fmt.Sprint(check.Err(device.Open(config))), "the profile has format 2 and this ums reads format 1; use the newer ums")
}
