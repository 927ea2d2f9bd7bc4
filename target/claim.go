package target

import (
	"slices"

	"example.org/ums/keys"
)

// Claim is the owner key's word on whose account a target belongs in. Anyone may
// have a copy of its charter, which is therefore no proof of that.
type Claim keys.Signature

func claimed(id ID, account keys.Address) []byte { return slices.Concat(id[:], []byte(account)) }

// Claim lets an agent make the target in an account.
func (a *Access) Claim(account keys.Address) (Claim, error) {
	if !a.Owns() {
		return Claim{}, ErrNotOwner
	}
	return Claim(a.owner().Sign("claim", claimed(a.ID, account))), nil
}

// Verify checks that the target's owner has claimed it for the account.
func (c Claim) Verify(charter *Charter, account keys.Address) error {
	if charter.Descriptor.Owner.Verify("claim", claimed(charter.ID(), account), keys.Signature(c)) != nil {
		return mismatch("the target's owner has not claimed it for this account")
	}
	return nil
}
