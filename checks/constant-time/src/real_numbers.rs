//! `vectors`: the rounding of real numbers, and what stands between it and the lattice. Its weights
//! are public.

use vectors::{MasterKey, Options};

use crate::flow::{Result, Rng, reveal, secret};

pub(crate) fn rounding() -> Result {
    let whole = (Options::new(37, 9.0, 1.0), [-3.0, 0.0, 9.0]);
    let real = (whole.0.with_decimals(2), [-0.125, 5e-324, 8.999]);
    for (options, values) in [whole, real] {
        let rng = &mut Rng::public();
        let mut master = MasterKey::new(options, rng)?;
        let (public, keys) = (master.public_key()?, master.key_gen(&[[1.0; 37]], rng)?);
        // Enough values to fill a vectorised loop, and to leave a rest.
        let row: Vec<f64> = values.into_iter().cycle().take(37).collect();
        let mut file = Vec::new();
        let mut encryptor = public.encryptor(&mut file, rng);
        encryptor.push(&secret(&row))?;
        encryptor.finish()?;
        let results =
            keys.decrypt(&reveal(&file)[..]).collect::<std::result::Result<Vec<_>, _>>()?;
        assert!((results[0].to_floats()[0] - row.iter().sum::<f64>()).abs() <= keys.max_error());
    }
    Ok(())
}
