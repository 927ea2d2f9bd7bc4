package ua

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/enrol"
)

// Device is one of the user's devices.
type Device struct {
	Name     string
	Key      keys.Public
	SendOnly bool
	// This is set for the device that is asking.
	This     bool
	Enrolled time.Time
	Revoked  bool
	// Outdated is set for one that needs [Rekey].
	Outdated bool
}

// Account is what the user's target agent knows of them.
type Account struct {
	// Quota and Used are in bytes.
	Quota, Used int64
	Devices     []Device
}

// Account asks the target agent for the user's devices and quota.
func (a *Agent) Account(ctx context.Context) (Account, error) {
	reply, err := wire.Devices.Call(ctx, a.device.Home, wire.Nothing{})
	account := Account{Quota: reply.Quota, Used: reply.Used}
	for _, d := range reply.Devices {
		account.Devices = append(account.Devices, Device{
			Name: d.Name, Key: d.Key, SendOnly: d.SendOnly, This: d.Key == a.self.Signer().Public(),
			Enrolled: d.Enrolled.Std(), Revoked: d.Revoked != 0, Outdated: d.Outdated && d.Revoked == 0,
		})
	}
	return account, err
}

// AddDevice returns a link by which one more device can [Join] within a day.
func (a *Agent) AddDevice(ctx context.Context) (wire.JoinLink, error) {
	return enrol.Link(ctx, a.device)
}

// AddSendOnlyDevice is AddDevice for a script or a server: the device signs as
// the user, and gets no key that opens anything.
func (a *Agent) AddSendOnlyDevice(ctx context.Context) (wire.JoinLink, error) {
	return enrol.SendOnlyLink(ctx, a.device)
}

// Revoke cuts a device off at once, and for good, and voids the account's join
// links. The device keeps what it has already.
func (a *Agent) Revoke(ctx context.Context, name string) error {
	account, err := a.Account(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(account.Devices, func(d Device) bool { return d.Name == name })
	if at < 0 {
		var names []string
		for _, d := range account.Devices {
			names = append(names, d.Name)
		}
		return wire.NotFound.Errorf("you have no device %q; yours are %s", name, strings.Join(names, ", "))
	}
	device := account.Devices[at]
	if err := a.apply(func(s session) { s.LogRevocation(device.Key) }); err != nil {
		return err
	}
	if device.This {
		a.device.Warn(a.Flush(ctx))
	}
	if _, err := wire.Revoke.Call(ctx, a.device.Home, device.Key); err != nil || device.This {
		return err
	}
	a.device.Warn(a.Flush(ctx))
	return nil
}
