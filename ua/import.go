package ua

import (
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/shelf"
)

// Importer starts an import into the user's folders, which it makes as needed.
// Sync before, so that it knows the folders that other devices have renamed, and
// after, which brings the mail to this device.
func (a *Agent) Importer() (*intake.Importer, error) {
	if a.SendOnly() {
		return nil, ErrSendOnly
	}
	return intake.NewImporter(a.device.Porter(), a.device.Self.Own, a.lastingName), nil
}

func (a *Agent) lastingName(folder string) (lasting string, _ error) {
	name, err := ParseFolder(folder)
	if err != nil {
		return "", err
	}
	err = a.updateFull(func(s session) error {
		f := s.MakeFolder(string(name))
		// A device that meets the mail before the folder takes the spelling from it.
		if lasting = string(f.ID); shelf.IDOf(f.Name) == f.ID {
			lasting = f.Name
		}
		return nil
	})
	return lasting, err
}
