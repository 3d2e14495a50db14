package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

// receiptFlags say where a receipt goes, and in which form.
type receiptFlags struct {
	json bool
	file string
	// aside prints it on standard error, with no checkpoint.
	aside bool
}

func (f *receiptFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.json, "json", false, "print the receipt as JSON")
	flags.StringVar(&f.file, "receipt", "", "also write the receipt as JSON to `FILE`")
}

// check finds out before a run starts that its receipt could not be written.
func (f receiptFlags) check() error {
	if f.file == "" {
		return nil
	}
	draft, _, err := draftFor(f.file)
	if err != nil {
		return usagef("--receipt: cannot write %s: %w", f.file, err)
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// giveReceipt writes the file first, so that a closed standard output cannot lose it.
func (a *app) giveReceipt(receipt spec.Receipt, f receiptFlags) error {
	a.progress.Clear()
	var fileErr error
	if f.file != "" {
		if err := writeReceipt(f.file, receipt); err != nil {
			fileErr = fmt.Errorf("--receipt: %w", err)
		}
	}
	screen := a.out
	if f.aside {
		screen, receipt.Checkpoint = view.Detect(a.Stderr), ""
	}
	if f.json {
		return cmp.Or(fileErr, view.JSON(screen.Out, receipt))
	}
	return cmp.Or(fileErr, screen.Receipt(receipt))
}

// conclude gives the receipt and its exit code.
func (a *app) conclude(receipt spec.Receipt, f receiptFlags) error {
	return cmp.Or(a.giveReceipt(receipt, f), exitFor(receipt.Outcome))
}

// writeReceipt replaces path in one step, so that a reader sees the whole receipt or none.
func writeReceipt(path string, receipt spec.Receipt) error {
	draft, path, err := draftFor(path)
	if err != nil {
		return err
	}
	if err = errors.Join(view.JSON(draft, receipt), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// draftFor creates a file to rename over destination, which is path with its links followed.
func draftFor(path string) (draft *os.File, destination string, err error) {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return nil, "", errors.New("it is not a regular file; --json prints to standard output")
		}
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, "", err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, "", errors.Unwrap(err)
	}
	name := filepath.Join(filepath.Dir(path), ".receipt-"+rand.Text())
	draft, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return draft, path, errors.Unwrap(err) // the draft's name would only confuse
}
