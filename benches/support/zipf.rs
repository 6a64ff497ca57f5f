//! Made-up text whose words follow Zipf's law.

const VOCABULARY: f64 = 50_000.0;

pub(crate) struct Zipf(u64);

impl Zipf {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// From 0 up to 1.
    pub(crate) fn chance(&mut self) -> f64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    fn words(&mut self, count: usize) -> String {
        Vec::from_iter((0..count).map(|_| format!("w{}", VOCABULARY.powf(self.chance()) as u32)))
            .join(" ")
    }

    /// Of 8 to 30 words.
    pub(crate) fn sentence(&mut self) -> String {
        let count = 8 + (self.chance() * 23.0) as usize;
        self.words(count)
    }

    pub(crate) fn question(&mut self) -> String {
        self.words(6)
    }
}
