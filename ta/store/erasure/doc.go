// Package erasure has the store's commands that remove an account. [Belongings] says what
// would go, [Bequeath] passes targets on, [Remove] shuts the account out in one commit, and
// [Erase] deletes the rest in bounded steps.
package erasure
