//! Bytes of the file itself, past SQLite's log and cache.
//!
//! They go through SQLite's own descriptor, since closing another would drop its locks.
#![allow(unsafe_code)]

use super::Sqlite;
use crate::{Error, Result};
use rusqlite::ffi;

impl Sqlite {
    fn descriptor(&self) -> Option<(*mut ffi::sqlite3_file, &ffi::sqlite3_io_methods)> {
        let mut file = std::ptr::null_mut::<ffi::sqlite3_file>();
        // SAFETY: this call writes one pointer to `file`. What that points to lasts as long as the
        // connection, which only this thread uses.
        unsafe {
            ffi::sqlite3_file_control(
                self.connection.handle(),
                c"main".as_ptr(),
                ffi::SQLITE_FCNTL_FILE_POINTER,
                (&raw mut file).cast(),
            );
            Some((file, file.as_ref()?.pMethods.as_ref()?))
        }
    }

    /// `None` past the end of the file.
    pub(super) fn read_raw<const N: usize>(&self, offset: i64) -> Option<[u8; N]> {
        let (file, methods) = self.descriptor()?;
        let mut bytes = [0; N];
        // SAFETY: the method is this file's own, and `bytes` has room for `N`.
        let code = unsafe { methods.xRead?(file, bytes.as_mut_ptr().cast(), N as i32, offset) };
        (code == ffi::SQLITE_OK).then_some(bytes)
    }

    /// It is not synced.
    pub(super) fn write_raw<const N: usize>(&self, offset: i64, bytes: [u8; N]) -> Result<()> {
        let code = self.descriptor().and_then(|(file, methods)| {
            // SAFETY: the method is this file's own, and `bytes` has `N`.
            Some(unsafe { methods.xWrite?(file, bytes.as_ptr().cast(), N as i32, offset) })
        });
        if code == Some(ffi::SQLITE_OK) {
            Ok(())
        } else {
            Err(Error::Storage("its file cannot be written".into()))
        }
    }
}
