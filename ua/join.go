package ua

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
)

// Join enrols this device by a join link, in a new profile. If the link makes a
// new account, it also returns the recovery phrase, which is stored nowhere:
// show it to the user now, or better from [Options.Founded]. A Join that was
// interrupted can be repeated.
//
// Given the profile of a device, or of a whole account, that the server has lost,
// Join and [Recover] enrol it again with the keys and the mail that it has.
func Join(ctx context.Context, dir string, link wire.JoinLink, options Options) (*Agent, *keys.Phrase, error) {
	e, err := enrol.Join(ctx, options.profile(dir), link)
	if err != nil {
		return nil, nil, err
	}
	agent, err := startEnrolled(dir, e, options)
	return agent, e.Phrase, err
}

// Recover enrols this device by the recovery phrase alone, in a new profile.
// Sync then brings back the account's mail, contacts and flags.
func Recover(ctx context.Context, dir string, agent wire.PeerLink, name keys.Name, phrase keys.Phrase, options Options) (*Agent, error) {
	e, err := enrol.Recover(ctx, options.profile(dir), agent, name, phrase)
	if err != nil {
		return nil, err
	}
	return startEnrolled(dir, e, options)
}

func (o Options) profile(dir string) enrol.Profile {
	return enrol.Profile{Dir: dir, DeviceName: o.DeviceName, Passphrase: o.Passphrase}
}

func startEnrolled(dir string, e *enrol.Enrolled, options Options) (*Agent, error) {
	agent, err := start(device.Config{Dir: dir, Ring: e.Ring}, options)
	if err == nil {
		err = agent.device.Update(e.TakePins)
	}
	if err == nil && e.Phrase != nil && options.Founded != nil {
		err = options.Founded(agent, *e.Phrase)
	}
	if err != nil {
		return nil, err
	}
	return agent, e.Commit()
}
