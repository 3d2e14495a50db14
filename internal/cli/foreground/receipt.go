package foreground

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ReceiptFlags say where a receipt goes, and in which form.
type ReceiptFlags struct {
	JSON bool
	File string
	// toStderr prints the receipt on standard error, with no checkpoint.
	toStderr bool
}

// Register adds --json and --receipt.
func (f *ReceiptFlags) Register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.JSON, "json", false, "print the receipt as JSON")
	flags.StringVar(&f.File, "receipt", "", "also write the receipt as JSON to `FILE`")
}

// Check finds out whether the receipt's file can be written, so that a run does not start in vain.
func (f ReceiptFlags) Check() error {
	if f.File == "" {
		return nil
	}
	temp, _, err := tempFileFor(f.File)
	if err != nil {
		return exit.Usagef("--receipt: cannot write %s: %w", f.File, err)
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

// GiveReceipt prints the receipt. It writes the file first, so that a closed standard output cannot lose it.
func (c *Console) GiveReceipt(receipt spec.Receipt, f ReceiptFlags) error {
	c.Progress.Clear()
	var fileErr error
	if f.File != "" {
		if err := writeReceipt(f.File, receipt); err != nil {
			fileErr = fmt.Errorf("--receipt: %w", err)
		}
	}
	screen := c.Out
	if f.toStderr {
		screen, receipt.Checkpoint = c.Err, ""
	}
	if f.JSON {
		return cmp.Or(fileErr, view.JSON(screen.Out, receipt))
	}
	return cmp.Or(fileErr, screen.Receipt(receipt))
}

// Conclude gives the receipt, and returns the exit code of its outcome.
func (c *Console) Conclude(receipt spec.Receipt, f ReceiptFlags) error {
	return cmp.Or(c.GiveReceipt(receipt, f), exit.ForOutcome(receipt.Outcome))
}

// writeReceipt replaces path in one step, so that a reader sees the whole receipt or none.
func writeReceipt(path string, receipt spec.Receipt) error {
	temp, path, err := tempFileFor(path)
	if err != nil {
		return err
	}
	if err = errors.Join(view.JSON(temp, receipt), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

// tempFileFor creates a file to rename over destination, which is path with its links followed.
func tempFileFor(path string) (temp *os.File, destination string, err error) {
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
	temp, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return temp, path, errors.Unwrap(err) // The temporary name would only confuse the user.
}
