package hosted

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
)

// waitingPath exists for an account that has mail which only its own keys can send
// on. The server's queue knows nothing of that, so this is how the operator hears of it.
func waitingPath(dir string, name keys.Name) string {
	return filepath.Join(cacheDir(dir, name), device.WaitingDir)
}

// Waiting returns the accounts in a data directory that have such mail.
func Waiting(dir string) (names []keys.Name, _ error) {
	accounts, err := os.ReadDir(cacheDir(dir, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, account := range accounts {
		name := keys.Name(account.Name())
		if _, absent := os.Stat(waitingPath(dir, name)); absent == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// noteWaiting keeps that directory true, and logs why mail has begun to wait. It reports
// whether any is unsent.
func (s *stay) noteWaiting() bool {
	s.noting.Lock()
	defer s.noting.Unlock()
	unsent, err := s.agent.Unsent()
	path := waitingPath(s.host.config.Dir, s.name)
	var reason error
	for _, d := range unsent {
		if d.Reason != nil { // The others are being handed over at this moment.
			reason = d.Reason
		}
	}
	_, absent := os.Stat(path)
	if err == nil && (reason != nil || absent == nil) {
		err = s.agent.SetAside()
	}
	if err == nil && reason != nil && absent != nil {
		s.host.config.Log.Warn("mail waits in a hosted account", "user", s.name, "reason", wire.AsError(reason).Kind) // Its words may name a room.
	}
	if err != nil {
		s.warn(err)
	}
	return len(unsent) > 0
}
